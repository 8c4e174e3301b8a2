-- The texts of the chunks of some documents, in their order.
SELECT number, ARRAY(
    SELECT text FROM chunks
    WHERE shelf = %(partition)s AND key >= number << 20 AND key < (number + 1) << 20
    ORDER BY key
)
FROM unnest(%(numbers)b::bigint[]) AS number

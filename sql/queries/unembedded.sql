-- The texts in some documents that have no vector yet.
SELECT chunks.hash, chunks.text
FROM unnest(%(numbers)b::bigint[]) AS number
CROSS JOIN LATERAL (
    SELECT hash, text FROM chunks WHERE shelf = {partition} AND key >= number << 20 AND key < (number + 1) << 20 OFFSET 0
) AS chunks
WHERE (SELECT true FROM vectors WHERE shelf = {partition} AND model = {model} AND hash = chunks.hash) IS NULL
LIMIT %(limit)s

-- The key and the vector of each chunk of some documents. Here and in the other queries, LATERAL with OFFSET 0 makes
-- each row one index look-up, also right after a bulk load, when the planner still believes that the tables are empty.
SELECT chunks.key, (
    SELECT halfvec_send(embedding) FROM vectors WHERE shelf = {partition} AND model = {model} AND hash = chunks.hash
)
FROM unnest(%(numbers)b::bigint[]) AS number
CROSS JOIN LATERAL (
    SELECT key, hash FROM chunks WHERE shelf = {partition} AND key >= number << 20 AND key < (number + 1) << 20 OFFSET 0
) AS chunks

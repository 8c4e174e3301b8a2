-- Texts and vectors by key. Here and in the other queries, LATERAL with OFFSET 0 makes each row one index
-- look-up, also right after a bulk load, when the planner still believes that the tables are empty.
SELECT wanted, chunks.text, (
    SELECT halfvec_send(embedding) FROM vectors WHERE shelf = {partition} AND model = {model} AND hash = chunks.hash
)
FROM unnest(%(keys)b::bigint[]) AS wanted
CROSS JOIN LATERAL (SELECT text, hash FROM chunks WHERE shelf = {partition} AND key = wanted OFFSET 0) AS chunks

-- The chunks nearest to a vector. The partition and the model are literals, and `embedding` is cast where there is
-- an HNSW index, because the planner takes a partial index only if the query repeats its definition.
SELECT chunks.key, near.cosine
FROM (
    SELECT hash, -({embedding} <#> %(vector)b) AS cosine
    FROM vectors
    WHERE shelf = {partition} AND model = {model}
    ORDER BY {embedding} <#> %(vector)b
    LIMIT %(limit)s
) AS near
-- The same text can be in any number of chunks, hence the second limit.
CROSS JOIN LATERAL (SELECT key FROM chunks WHERE shelf + 0 = {partition} AND hash = near.hash LIMIT 1000) AS chunks

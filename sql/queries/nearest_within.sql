-- The nearest chunks within some documents, always exactly: HNSW misses most hits under a narrow filter.
SELECT chunks.key, -(vectors.embedding <#> %(vector)b) AS cosine
FROM unnest(%(numbers)b::bigint[]) AS number
CROSS JOIN LATERAL (
    SELECT key, hash FROM chunks WHERE shelf = {partition} AND key >= number << 20 AND key < (number + 1) << 20 OFFSET 0
) AS chunks
CROSS JOIN LATERAL (
    SELECT embedding FROM vectors WHERE shelf = {partition} AND model = {model} AND hash = chunks.hash OFFSET 0
) AS vectors
ORDER BY cosine DESC
LIMIT %(limit)s

-- An index for one partition and model. The column has no fixed length, and HNSW needs one, hence the cast.
CREATE INDEX CONCURRENTLY {index} ON vectors
USING hnsw ((embedding::halfvec({dimensions})) halfvec_ip_ops)
WHERE shelf = {partition} AND model = {model}

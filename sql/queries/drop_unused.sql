-- Deletes the vectors whose text is in no chunk. The `+ 0` makes the planner take the index chunks_by_hash.
DELETE FROM vectors
WHERE shelf = {partition}
    AND (SELECT true FROM chunks WHERE shelf + 0 = {partition} AND hash = vectors.hash LIMIT 1) IS NULL

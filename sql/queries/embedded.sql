-- Those of some documents that have a centroid, and so a vector for every chunk.
SELECT wanted
FROM unnest(%(numbers)b::integer[]) AS wanted
WHERE (SELECT true FROM centroids WHERE shelf = {partition} AND number = wanted AND model = {model})

-- A row for each document number, in the order in which they were given. It is NULL where there is no centroid yet.
SELECT (
    SELECT halfvec_send(embedding) FROM centroids WHERE shelf = {partition} AND number = wanted AND model = {model}
)
FROM unnest(%(numbers)b::integer[]) WITH ORDINALITY AS asked (wanted, place)
ORDER BY place

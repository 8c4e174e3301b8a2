-- Stores the mean vector of each of some documents, scaled to length 1.
INSERT INTO centroids (shelf, model, number, embedding)
SELECT {partition}, {model}, number, (
    SELECT l2_normalize(avg(
        (SELECT embedding FROM vectors WHERE shelf = {partition} AND model = {model} AND hash = chunks.hash)
    ))
    FROM chunks
    WHERE shelf = {partition} AND key >= number << 20 AND key < (number + 1) << 20
)
FROM unnest(%(numbers)b::bigint[]) AS number
ON CONFLICT DO NOTHING

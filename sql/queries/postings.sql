-- All the postings of some terms, in the order of their keys.
SELECT wanted, (
    SELECT coalesce(string_agg(packed, '' ORDER BY block), '') FROM postings
    WHERE shelf = %(partition)s AND term = wanted
)
FROM unnest(%(terms)b::text[]) AS wanted

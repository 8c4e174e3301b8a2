"""Shortens lists of results, so that a test can compare them."""


def ids(hits):
    return [hit.id for hit in hits]


def titles(hits):
    return [hit.title for hit in hits]

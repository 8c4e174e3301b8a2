"""A query's vectors, and how near other vectors are to them."""

from collections.abc import Callable, Sequence
from concurrent.futures import Executor, Future
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cm_core.search.documents import Floats
from cm_core.search.ranking import unit
from cm_core.text.pasted import outline

# Sentences that have nothing in common. So what their vectors have in common is the model's own habit.
PROBES = (
    "The build fails when the cache is full.",
    "Grandmother baked an apple pie on Sunday.",
    "The treaty was signed after a long war.",
    "Penguins huddle together in winter.",
    "Interest rates rose by half a point.",
    "She plays the violin in an orchestra.",
    "Who is responsible for the new release?",
    "How long does the train take to the coast?",
    "Wir haben die Besprechung auf nächste Woche verschoben.",
    "Der Fluss überschwemmt jedes Frühjahr die Wiesen.",
    "Warum hat der Kunde die Bestellung storniert?",
    "Passwörter müssen zweimal im Jahr geändert werden.",
    "Der Stürmer traf kurz vor dem Abpfiff.",
    "Das Teleskop zeigt die Ringe des Saturn.",
    "Welche Tabletten helfen gegen Kopfschmerzen?",
    "Die Funktion gibt eine leere Liste zurück.",
)
# Keeps a vector that has only the common direction from being divided by zero.
_SMALLEST_REST = np.float32(1e-4)


@dataclass(frozen=True)
class Scale:
    """Compares one model's vectors so that unrelated texts get about 0, and the same text 1.

    Most models give all texts one direction in common. In the mean of many vectors little else is left, so by plain
    cosines a long note would be near to every query. That direction is therefore left out.
    """

    common: Floats
    # What programming tasks have in common beside that, where it is known.
    programming: Floats | None = None

    @classmethod
    def of(cls, probe_vectors: Floats) -> "Scale":
        """Takes the model's vectors for the `PROBES`."""
        return cls(unit(probe_vectors.mean(axis=0)))

    def with_tasks(self, task_vectors: Floats) -> "Scale":
        """Takes the model's vectors for some programming tasks that are about nothing in particular."""
        return Scale(self.common, unit(self.centred(task_vectors).mean(axis=0)))

    def without_programming(self, centred: Floats) -> Floats:
        """What is left to tell one programming task from another, at length 1."""
        if self.programming is None:
            return unit(centred)
        return unit(centred - np.outer(centred @ self.programming, self.programming))

    def centred(self, vectors: Floats) -> Floats:
        """The rows without the common direction, at length 1."""
        return unit(vectors - np.outer(vectors @ self.common, self.common))

    def similarities(self, vectors: Floats, centred: Floats) -> Floats:
        """A row for each of the vectors, which may have any length, and a column for each of the centred ones."""
        similarities: Floats = vectors @ centred.T / self.lengths(vectors)[:, None]
        return similarities

    def lengths(self, vectors: Floats) -> Floats:
        """The length of each row without the common direction."""
        squared_lengths = np.einsum("ij,ij->i", vectors, vectors) - (vectors @ self.common) ** 2
        lengths: Floats = np.sqrt(np.maximum(squared_lengths, _SMALLEST_REST))
        return lengths


class Meaning:
    """The vectors of a query's `texts_to_embed`. Other threads work them out while the keywords are looked up."""

    def __init__(self, pending: Sequence[Future[Floats]], scale: Scale) -> None:
        self._pending = pending
        self._scale = scale

    @classmethod
    def of(cls, query: str, pool: Executor, embed: Callable[[str], Floats], scale: Scale) -> "Meaning":
        return cls([pool.submit(embed, text) for text in texts_to_embed(query)], scale)

    @classmethod
    def known(cls, vectors: Sequence[Floats], scale: Scale) -> "Meaning":
        """For vectors that are there already."""
        finished: list[Future[Floats]] = []
        for vector in vectors:
            finished.append(Future())
            finished[-1].set_result(vector)
        return cls(finished, scale)

    @cached_property
    def vectors(self) -> Floats:
        """A row for each text. It waits until they are there."""
        return np.stack([pending.result() for pending in self._pending])

    def similarities(self, vectors: Floats) -> Floats:
        """A row for each of these vectors, and a column for each of the query's texts. A row of zeros gets 0."""
        return self._scale.similarities(vectors, self._centred)

    def similarities_of_work(self, parts: Floats, weights: Floats) -> Floats:
        """How near the query's gist is to each task. `parts` has a row for each task, with a vector for each weight."""
        centred = self._scale.centred(parts.reshape(-1, parts.shape[-1])).reshape(parts.shape)
        tasks = self._scale.without_programming(weights @ centred)
        similarities: Floats = tasks @ self._scale.without_programming(self._centred)[0]
        return similarities

    def typicality(self, vectors: Floats) -> Floats:
        """How much more than the others each vector resembles them all, apart from what they share with the query."""
        lengths = self._scale.lengths(vectors)
        mean = (1 / lengths) @ vectors / len(vectors)
        for direction in (self._scale.common, self._centred[0]):
            mean -= (mean @ direction) * direction
        resemblance = vectors @ mean / lengths
        typicality: Floats = resemblance - resemblance.mean()
        return typicality

    @cached_property
    def _centred(self) -> Floats:
        return self._scale.centred(self.vectors)


def texts_to_embed(query: str) -> list[str]:
    """The query itself, or for a pasted text its gist and then each line of its focus."""
    pasted = outline.of(query)
    if pasted is None:
        return [query]
    return [pasted.gist, *pasted.focus]

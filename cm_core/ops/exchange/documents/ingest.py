"""Makes notes of documents: one for each file, and one for each of its parts if it is split."""

from contextlib import closing
from pathlib import Path

from cm_core.formats.readers import ocr
from cm_core.formats.readers.parsed import Parsed
from cm_core.formats.readers.splitting import SPLITS, possible_keys, split_up
from cm_core.formats.readers.worker import Worker
from cm_core.model import vocab
from cm_core.model.errors import BadInput
from cm_core.model.notice import Notice
from cm_core.model.notice_codes import Code
from cm_core.model.progress import Progress
from cm_core.model.results.exchange import Ingested
from cm_core.ops import lookup
from cm_core.ops.caller import Caller
from cm_core.ops.declaration import operation
from cm_core.ops.exchange.documents import finding, header, writing
from cm_core.ops.exchange.documents.choices import Choices
from cm_core.ops.exchange.documents.finding import Paths
from cm_core.ops.exchange.documents.ingested_files import IngestedFiles, Revision, Unchanged
from cm_core.ops.exchange.documents.writing import Document
from cm_core.ops.exchange.generated_notes import Run
from cm_core.ops.notes import drafts
from cm_core.ops.notes.drafts import Draft, Tags
from cm_core.text.markdown.header import Value


@operation
def ingest(
    caller: Caller,
    paths: Paths,
    *,
    split: str | None = None,
    type: str | None = None,
    tags: Tags | None = None,
    relevance: str | None = None,
    parent: str | None = None,
    private: bool = False,
    title: str | None = None,
    description: str | None = None,
    max_nodes: int | None = None,
    force: bool = False,
    dry_run: bool = False,
) -> Ingested:
    """Save files, and the files in folders, as notes, in one commit. A file that cannot be read is listed as skipped.

    `split` says how a file is divided into notes: single, sections, slides, sheets or pages. By default a file is
    divided as it was last time, and a new file becomes a single note. `max_nodes` is the most notes that a file gets,
    its main one included. The last of them then has all the remaining parts.

    `title` and `description` are for a single file. Like `max_nodes`, they hold for later runs too. `force` also reads
    a file that is unchanged, or a copy of another. A note that a person has edited is kept even so.
    """
    if split:
        split = drafts.choice("way to split", split, SPLITS)
    run = Run(caller.workspace(), Draft(caller.today), dry_run)
    given = run.draft.fields({"type": type, "relevance": relevance, "parent": parent})
    given["tags"] = run.draft.tags(tags or ())
    given["private"] = private
    given = {name: value for name, value in given.items() if value}
    if vocab.type_named(str(given.get("type"))).is_layer:
        raise BadInput(f"A document cannot be of the type {type}. Use one such as reference or architecture.")
    if parent:
        lookup.require_in(caller, run.workspace, parent)

    files = finding.files_to_read(caller, run, finding.locate_all(caller, paths))
    if (title or description) and len(files) > 1:
        raise BadInput(f"A title or a description is for one file, and these are {len(files):,}. Name one.")
    choices = Choices.checked(run.draft, title, description, max_nodes)
    documents = _read_documents(caller, run, files, split, given, choices, force=force)
    if documents:
        with run.changing(caller) as change:
            if parent:
                change.anchor(lookup.load_for_change(caller, change, parent))
            for done, document in enumerate(documents):
                caller.report(Progress("Writing notes", done, len(documents)))
                writing.write(caller, run, change, document, given)
            change.message = _commit_message(documents)
    return run.result()


def _read_documents(
    caller: Caller,
    run: Run,
    files: list[Path],
    split: str | None,
    given: dict[str, Value],
    choices: Choices,
    *,
    force: bool,
) -> list[Document]:
    """Reads the files that are new or have changed. The others are listed as skipped."""
    ingested = IngestedFiles(caller, run, takes_copies=force, takes_unchanged=force or choices != Choices())
    documents = []
    with closing(Worker()) as worker:
        for done, file in enumerate(files):
            caller.report(Progress("Reading files", done, len(files)))
            try:
                note_id, revision = ingested.identify(file, split, given)
                own_choices = choices
                if ingested.has_note(note_id):
                    own_choices = choices.over(Choices.kept_in(caller, run.workspace, note_id))
                documents.append(_prepare_document(run, file, worker.read(file), note_id, revision, own_choices))
                ingested.add(file, revision)
            except Unchanged:
                run.skip_unchanged(file)
            except BadInput as error:
                earlier_note = ingested.note_of(file)
                remark = f" Its note {earlier_note.id} stays as it was, and may be wrong." if earlier_note else ""
                run.skip(file, f"{error}{remark}")
            except OSError as error:
                run.skip(file, f"It cannot be read: {error.strerror}.")
    return documents


def _prepare_document(
    run: Run, file: Path, parsed: Parsed, note_id: str, revision: Revision, choices: Choices
) -> Document:
    draft = run.draft
    values = header.values_of(draft, file, parsed) | choices.header_values()
    # The other half of the header is left for what the caller and we ourselves add.
    if len(repr(values)) > vocab.MAX_HEADER_BYTES // 2:
        raise BadInput("Its title and properties are too long for a note's header.")
    run.report_gaps(file, parsed.left_out, parsed.gaps)
    body, pieces = split_up(parsed, revision.split, draft.long_text, choices.max_nodes)
    if pieces and pieces[-1].joined_count:
        count = pieces[-1].joined_count
        run.warnings.append(Notice(Code.PARTS_JOINED, path=values["source"], count=count, most=choices.max_nodes))
    reading = revision.reading(lacked_ocr=parsed.has_pictures and not ocr.is_available())
    return Document(note_id, revision, reading, values, choices.described(body), pieces, possible_keys(parsed))


def _commit_message(documents: list[Document]) -> str:
    first_name = Path(str(documents[0].values["source"])).name
    if len(documents) == 1:
        return f"Ingest {first_name}"
    return f"Ingest {first_name} and {len(documents) - 1} more"

"""E-mail, with the text of its attachments."""

import email
import email.policy
from collections.abc import Iterable, Iterator
from dataclasses import replace
from email.message import MIMEPart
from pathlib import PurePath

from cm_core.formats import folders, readers
from cm_core.formats.readers import html_epub, plain
from cm_core.formats.readers.parsed import Parsed, Part, day_of
from cm_core.model.errors import BadInput
from cm_core.text import encoding


def internet(data: bytes, name: str) -> Parsed:
    _, stored_as = encoding.decode(data)
    if stored_as.mark:
        # An editor has saved it, and the parser expects the bytes as they were sent.
        data = plain.decoded(data).encode()
    message = email.message_from_bytes(data.lstrip(), policy=email.policy.default)
    body = message.get_body(("plain", "html"))
    text = _text(body) if body else ""
    if body and body.get_content_subtype() == "html":
        text = html_epub.from_html(text)[1]
    heads = {each: str(message[each] or "") for each in ("From", "To", "Cc", "Date", "Subject")}
    attached = ((each.get_filename() or "attachment", _content(each)) for each in _leaves(message, body))
    return replace(_mail(heads, text, attached), day=day_of(getattr(message["Date"], "datetime", "")))


def outlook(data: bytes, name: str) -> Parsed:
    from oxmsg import Message

    message = Message.load(data)
    receivers = ", ".join(filter(None, (each.email_address or each.name for each in message.recipients)))
    sender = str(email.policy.default.header_factory("Subject", message.sender or ""))
    heads = {
        "From": sender,
        "To": receivers,
        "Date": str(message.sent_date or ""),
        "Subject": message.subject,
    }
    text = message.body or html_epub.from_html(message.html_body or "")[1]
    attached = ((each.file_name or "attachment", each.file_bytes or b"") for each in message.attachments)
    return replace(_mail(heads, text, attached), day=day_of(message.sent_date))


def _mail(heads: dict[str, str], text: str, attached: Iterable[tuple[str, bytes]]) -> Parsed:
    blocks, gaps = (
        ["\n".join(f"- {name}: {value}" for name, value in heads.items() if value), text.strip()],
        list[str](),
    )
    for name, data in attached:
        try:
            if folders.holds_keys(PurePath(name)):
                raise BadInput(folders.HOLDS_KEYS)
            blocks += [f"## Attachment: {name}", (inner := readers.read(data, name)).description, inner.text]
            gaps += (f"The attachment {name}: {gap}" for gap in inner.gaps)
        except BadInput as error:
            gaps.append(f"The attachment {name} was left out. {error}")
    return Parsed([Part("\n\n".join(filter(None, blocks)))], title=heads["Subject"], gaps=gaps)


def _leaves(part: MIMEPart, body: MIMEPart | None) -> Iterator[MIMEPart]:
    """Without the body, its other forms and a signature."""
    if part.get_content_maintype() == "multipart":
        for inner in part.iter_parts():
            is_other_form = part.get_content_subtype() == "alternative" and not inner.is_multipart()
            yield from () if is_other_form else _leaves(inner, body)
    elif part is not body and "signature" not in part.get_content_subtype():
        is_other_form = body is not None and part.get_content_type() == "text/html" and not part.get_filename()
        yield from () if is_other_form else [part]


def _text(part: MIMEPart) -> str:
    try:
        return _content(part).decode(part.get_content_charset() or "utf-8")
    except (LookupError, UnicodeDecodeError):
        return plain.decoded(_content(part))


def _content(part: MIMEPart) -> bytes:
    if part.get_content_type() == "message/rfc822":
        return b"MIME-Version: 1.0\n" + bytes(part.get_content())
    payload = part.get_payload(decode=True)
    return payload if isinstance(payload, bytes) else b""

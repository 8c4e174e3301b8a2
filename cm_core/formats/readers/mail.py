"""E-mail, with the text of its attachments."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import PurePath
from typing import TYPE_CHECKING

from cm_core.formats.readers import html_epub, plain
from cm_core.formats.readers.parsed import Parsed, Part, day_of
from cm_core.model.errors import BadInput
from cm_core.text import encoding

if TYPE_CHECKING:
    from email.message import MIMEPart

# Reads a document in any format, from its bytes and its name.
ReadAttachment = Callable[[bytes, str], Parsed]

_HEADERS = ("From", "To", "Cc", "Date", "Subject")


def internet(data: bytes, name: str, read_attachment: ReadAttachment) -> Parsed:
    """Reads an .eml file."""
    import email.policy

    _, stored_as = encoding.decode(data)
    if stored_as.mark:
        # An editor has saved it, and the parser knows no byte order marks.
        data = plain.decoded(data).encode()
    message = email.message_from_bytes(data.lstrip(), policy=email.policy.default)
    body = message.get_body(("plain", "html"))
    text = _text_of(body) if body else ""
    if body and body.get_content_subtype() == "html":
        text = html_epub.from_html(text).text
    headers = {header: str(message[header] or "") for header in _HEADERS}
    attachments = ((part.get_filename() or "attachment", _bytes_of(part)) for part in _attachments(message, body))
    parsed = _as_document(headers, text, attachments, read_attachment)
    return replace(parsed, day=day_of(getattr(message["Date"], "datetime", "")))


def outlook(data: bytes, name: str, read_attachment: ReadAttachment) -> Parsed:
    """Reads a .msg file."""
    import email.policy

    from oxmsg import Message

    message = Message.load(data)
    recipients = [recipient.email_address or recipient.name for recipient in message.recipients]
    headers = {
        # Parsing it as a subject decodes a name such as =?utf-8?q?J=C3=B6rg?=, and changes nothing else.
        "From": str(email.policy.default.header_factory("Subject", message.sender or "")),
        "To": ", ".join(filter(None, recipients)),
        "Date": str(message.sent_date or ""),
        "Subject": message.subject,
    }
    text = message.body or html_epub.from_html(message.html_body or "").text
    attachments = ((file.file_name or "attachment", file.file_bytes or b"") for file in message.attachments)
    parsed = _as_document(headers, text, attachments, read_attachment)
    return replace(parsed, day=day_of(message.sent_date))


def _as_document(
    headers: dict[str, str], text: str, attachments: Iterable[tuple[str, bytes]], read_attachment: ReadAttachment
) -> Parsed:
    """The headers as a list, the text, and a section for each attachment that can be read."""
    from cm_core.formats import folders

    header_lines = [f"- {name}: {value}" for name, value in headers.items() if value]
    blocks = ["\n".join(header_lines), text.strip()]
    gaps = []
    for name, data in attachments:
        try:
            if folders.holds_keys(PurePath(name)):
                raise BadInput(folders.HOLDS_KEYS)
            attachment = read_attachment(data, name)
        except BadInput as error:
            gaps.append(f"The attachment {name} was left out. {error}")
            continue
        blocks += [f"## Attachment: {name}", attachment.description, attachment.text]
        gaps += [f"The attachment {name}: {gap}" for gap in attachment.gaps]
    return Parsed([Part("\n\n".join(filter(None, blocks)))], title=headers["Subject"], gaps=gaps)


def _attachments(part: "MIMEPart", body: "MIMEPart | None") -> Iterator["MIMEPart"]:
    """The parts of a message, except for its body, other forms of the body, and a signature."""
    if part.get_content_maintype() == "multipart":
        for inner in part.iter_parts():
            is_form_of_body = part.get_content_subtype() == "alternative" and not inner.is_multipart()
            if not is_form_of_body:
                yield from _attachments(inner, body)
    elif part is not body and "signature" not in part.get_content_subtype():
        is_form_of_body = body is not None and part.get_content_type() == "text/html" and not part.get_filename()
        if not is_form_of_body:
            yield part


def _text_of(part: "MIMEPart") -> str:
    """The text in the charset that the part declares. If that is wrong, it is read like a text file."""
    data = _bytes_of(part)
    try:
        return data.decode(part.get_content_charset() or "utf-8")
    except (LookupError, UnicodeDecodeError):
        return plain.decoded(data)


def _bytes_of(part: "MIMEPart") -> bytes:
    if part.get_content_type() == "message/rfc822":
        # A forwarded message often has no file name. With this line, it is recognised by its content.
        return b"MIME-Version: 1.0\n" + bytes(part.get_content())
    payload = part.get_payload(decode=True)
    return payload if isinstance(payload, bytes) else b""

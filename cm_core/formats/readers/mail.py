"""E-mail, with the text of its attachments."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import unquote

from cm_core.formats.readers import plain
from cm_core.formats.readers.content.blocks import Kind, LeftOut, Paragraph
from cm_core.formats.readers.content.writer import Writer
from cm_core.formats.readers.parsed import Parsed, Part, day_of
from cm_core.model.errors import BadInput
from cm_core.text import encoding

if TYPE_CHECKING:
    from email.message import MIMEPart

# Reads a document in any format, from its bytes and its name.
ReadAttachment = Callable[[bytes, str], Parsed]

_HEADERS = ("From", "To", "Cc", "Date", "Subject")
_ENCRYPTED_TYPES = ("multipart/encrypted", "application/pkcs7-mime", "application/x-pkcs7-mime")
# The numbers of some of Outlook's properties, and the header for each type of recipient.
_RECIPIENT_TYPE = 0x0C15
_COMPRESSED_RTF = 0x1009
_CONTENT_ID = 0x3712
_RECIPIENT_HEADERS = {2: "Cc", 3: "Bcc"}


class _Attachment(NamedTuple):
    name: str
    data: bytes
    # By which the HTML body shows it as a picture.
    content_id: str


@dataclass
class _Mail:
    headers: dict[str, str]
    day: str
    attachments: list[_Attachment]
    # The forms of its body. Only the plain one lacks what is struck, raised or in a table, and so it comes last.
    html: str = ""
    rich_text: bytes = b""
    plain_text: str = ""
    pictures_in_body: set[str] = field(default_factory=set)

    def picture_at(self, address: str) -> bytes:
        for attachment in self.attachments:
            if attachment.content_id and unquote(address) == f"cid:{attachment.content_id}":
                self.pictures_in_body.add(attachment.content_id)
                return attachment.data
        return b""


def internet(data: bytes, name: str, read_attachment: ReadAttachment) -> Parsed:
    """Reads an .eml file."""
    import email.policy

    _, stored_as = encoding.decode(data)
    if stored_as.mark:
        # An editor has saved it, and the parser knows no byte order marks.
        data = plain.decoded(data).encode()
    message = email.message_from_bytes(data.lstrip(), policy=email.policy.default)
    if message.get_content_type() in _ENCRYPTED_TYPES:
        raise BadInput("This mail is encrypted, or sealed in a signature. Save a plain copy from your mail program.")
    html_body = message.get_body(("html",))
    plain_body = message.get_body(("plain",))
    mail = _Mail(
        headers={header: str(message[header] or "") for header in _HEADERS},
        day=day_of(getattr(message["Date"], "datetime", "")),
        attachments=[_attachment(part) for part in _other_parts(message, [html_body, plain_body])],
        html=_text_of(html_body) if html_body else "",
        plain_text=_text_of(plain_body) if plain_body else "",
    )
    if html_body and plain_body and not _are_alternatives(message, html_body, plain_body):
        mail.attachments.insert(0, _Attachment("text.html", mail.html.encode(errors="replace"), ""))
        mail.html = ""
    return _Document(mail, read_attachment).parsed()


def outlook(data: bytes, name: str, read_attachment: ReadAttachment) -> Parsed:
    """Reads a .msg file."""
    from compressed_rtf import decompress
    from oxmsg import Message

    message = Message.load(data)
    attachments = []
    for file in message.attachments:
        content_id = file.properties.str_prop_value(_CONTENT_ID) or ""
        attachments.append(_Attachment(file.file_name or "attachment", file.file_bytes or b"", content_id))
    mail = _Mail(_outlook_headers(message), day_of(message.sent_date), attachments)
    mail.html = message.html_body or ""
    mail.plain_text = message.body or ""
    if not mail.html and (compressed := message.properties.binary_prop_value(_COMPRESSED_RTF)):
        mail.rich_text = decompress(compressed)
    return _Document(mail, read_attachment).parsed()


def _outlook_headers(message: Any) -> dict[str, str]:
    import email.policy

    recipients: dict[str, list[str]] = {"To": [], "Cc": [], "Bcc": []}
    for recipient in message.recipients:
        header = _RECIPIENT_HEADERS.get(recipient.properties.int_prop_value(_RECIPIENT_TYPE), "To")
        recipients[header].append(recipient.email_address or recipient.name)
    return {
        # Parsing it as a subject decodes a name such as =?utf-8?q?J=C3=B6rg?=, and changes nothing else.
        "From": str(email.policy.default.header_factory("Subject", message.sender or "")),
        **{header: ", ".join(filter(None, names)) for header, names in recipients.items()},
        "Date": str(message.sent_date or ""),
        "Subject": message.subject,
    }


class _Document:
    """Writes a mail: the headers as a list, the text, and a section for each attachment."""

    def __init__(self, mail: _Mail, read_attachment: ReadAttachment) -> None:
        self._mail = mail
        self._read = read_attachment
        self._writer = Writer()
        self._left_out: Counter[str] = Counter()
        self._gaps: list[str] = []

    def parsed(self) -> Parsed:
        mail = self._mail
        header_lines = [f"- {name}: {value}" for name, value in mail.headers.items() if value]
        blocks = ["\n".join(header_lines), self._body()]
        for attachment in mail.attachments:
            if attachment.content_id not in mail.pictures_in_body:
                blocks += self._attachment(attachment)
        self._left_out.update(self._writer.left_out)
        text = "\n\n".join(filter(None, blocks))
        title = mail.headers["Subject"]
        return Parsed([Part(text)], title=title, day=mail.day, left_out=self._left_out, gaps=self._gaps)

    def _body(self) -> str:
        mail = self._mail
        text = ""
        if mail.html:
            from cm_core.formats.readers.web import page

            body = page.read(mail.html, mail.picture_at)
            self._gaps += body.gaps
            text = self._writer.markdown(body.blocks)
        elif mail.rich_text:
            try:
                text = self._included(self._read(mail.rich_text, "body.rtf"), "Its text")
            except BadInput:
                # Outlook keeps a plain form beside it.
                text = ""
        return text or mail.plain_text.strip()

    def _attachment(self, attachment: _Attachment) -> list[str]:
        from cm_core.formats import folders

        name = attachment.name
        try:
            if folders.holds_keys(PurePath(name)):
                raise BadInput(folders.HOLDS_KEYS)
            parsed = self._read(attachment.data, name)
        except BadInput as error:
            self._gaps.append(f"The attachment {name} was left out. {error}")
            return [self._writer.markdown([Paragraph([LeftOut(Kind.ATTACHMENT, name)])])]
        return [f"## Attachment: {name}", parsed.description, self._included(parsed, f"The attachment {name}")]

    def _included(self, parsed: Parsed, subject: str) -> str:
        self._left_out.update(parsed.left_out)
        self._gaps += [f"{subject}: {gap}" for gap in parsed.gaps]
        return parsed.text


def _other_parts(part: "MIMEPart", bodies: "list[MIMEPart | None]") -> "list[MIMEPart]":
    """The parts of a message, except for its body, other forms of the body, and a signature."""
    if part.get_content_maintype() != "multipart":
        is_body = any(part is body for body in bodies)
        return [] if is_body or "signature" in part.get_content_subtype() else [part]
    parts = []
    for inner in part.iter_parts():
        is_form_of_body = part.get_content_subtype() == "alternative" and not inner.is_multipart()
        if not is_form_of_body:
            parts += _other_parts(inner, bodies)
    return parts


def _are_alternatives(message: "MIMEPart", *bodies: "MIMEPart") -> bool:
    """Whether these parts say the same. Otherwise one follows the other, as a mailing list's footer does."""
    for part in message.walk():
        if part.get_content_subtype() == "alternative":
            inner_parts = {id(inner) for inner in part.walk()}
            if all(id(body) in inner_parts for body in bodies):
                return True
    return False


def _attachment(part: "MIMEPart") -> _Attachment:
    content_id = str(part["Content-ID"] or "").strip("<> ")
    name = part.get_filename() or ("text.html" if part.get_content_type() == "text/html" else "attachment")
    data = _bytes_of(part)
    is_text = part.get_content_maintype() == "text" and part.get_content_subtype() != "rtf"
    if is_text and not data.isascii():
        text = _decoded(data, part.get_content_charset("ascii"))
        if text:
            # The mark overrules a charset that a page names within itself.
            data = text.encode("utf-8-sig")
    return _Attachment(name, data, content_id)


def _text_of(part: "MIMEPart") -> str:
    """The text in the charset that the part declares. If that is wrong, it is read like a text file."""
    data = _bytes_of(part)
    return _decoded(data, part.get_content_charset("utf-8")) or plain.decoded(data)


def _decoded(data: bytes, charset: str) -> str:
    """Empty if the bytes do not fit the charset."""
    try:
        text = data.decode(charset)
    except (LookupError, UnicodeDecodeError):
        return ""
    return encoding.clean(text).removeprefix("\ufeff")


def _bytes_of(part: "MIMEPart") -> bytes:
    if part.get_content_type() == "message/rfc822":
        # A forwarded message often has no file name. With this line, it is recognised by its content.
        return b"MIME-Version: 1.0\n" + bytes(part.get_content())
    payload = part.get_payload(decode=True)
    return payload if isinstance(payload, bytes) else b""

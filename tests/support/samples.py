"""Small documents, exports and conversations, made on the spot."""

import io
import zipfile
from datetime import datetime


def zipped(members):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return data.getvalue()


def pdf(*pages, locked=False):
    objects = ["<< /Type /Catalog /Pages 2 0 R >>", "", "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>"]
    objects.append("<< /CreationDate (D:20240315120000Z) >>")
    kids = []
    for text in pages:
        stream = f"BT /F 12 Tf 50 700 Td ({text}) Tj ET"
        objects.append(f"<< /Length {len(stream)} >>\nstream\n{stream}\nendstream")
        page = "/Type /Page /Parent 2 0 R /MediaBox [0 0 600 800] /Resources << /Font << /F 3 0 R >> >>"
        objects.append(f"<< {page} /Contents {len(objects)} 0 R >>")
        kids.append(f"{len(objects)} 0 R")
    objects[1] = f"<< /Type /Pages /Kids [{' '.join(kids)}] /Count {len(kids)} >>"
    lock = ""
    if locked:
        lock = f"/Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O <{'1' * 64}> /U <{'2' * 64}> >>"
    body = "".join(f"{number} 0 obj\n{content}\nendobj\n" for number, content in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer\n<< /Root 1 0 R /Info 4 0 R {lock} >>\n%%EOF\n".encode()


def docx(*paragraphs):
    """A paragraph that starts with "# " is a heading."""
    body = ""
    for paragraph in paragraphs:
        style = '<w:pPr><w:pStyle w:val="Heading1"/></w:pPr>' if paragraph.startswith("# ") else ""
        body += f"<w:p>{style}<w:r><w:t>{paragraph.lstrip('# ')}</w:t></w:r></w:p>"
    space = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
    return zipped(
        {
            "word/document.xml": f'<w:document xmlns:w="{space}"><w:body>{body}</w:body></w:document>',
            "docProps/core.xml": "<p><dcterms:created>2023-05-04T10:00:00Z</dcterms:created></p>",
        }
    )


def pptx(*slides):
    """Each slide is a title and its speaker notes, and has a table."""
    from pptx import Presentation

    deck = Presentation()
    for title, notes in slides:
        slide = deck.slides.add_slide(deck.slide_layouts[5])
        slide.shapes.title.text = title
        slide.notes_slide.notes_text_frame.text = notes
        table = slide.shapes.add_table(2, 2, 0, 2_000_000, 4_000_000, 900_000).table
        for position, text in enumerate(["Key", "Value", "max_pool_size", "007"]):
            table.cell(*divmod(position, 2)).text = text
    data = io.BytesIO()
    deck.save(data)
    return data.getvalue()


def xlsx(**sheets):
    """A sheet is a list of rows, or a dict of rows by their number or by the (row, column) where they begin."""
    import xlsxwriter

    data = io.BytesIO()
    with xlsxwriter.Workbook(data, {"default_date_format": "yyyy-mm-dd"}) as book:
        book.set_properties({"created": datetime(2022, 2, 3)})
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            placed_rows = rows.items() if isinstance(rows, dict) else enumerate(rows)
            for position, row in placed_rows:
                first_cell = position if isinstance(position, tuple) else (position, 0)
                sheet.write_row(*first_cell, row)
    return data.getvalue()


def chatgpt(name, *texts):
    """With a hidden prompt, a tool call, a part that is a picture, and a branch that was abandoned."""

    def node(key, parent, role, parts, **more):
        message = {"id": f"{name}-{key}", "author": {"role": role}, "create_time": None, "content": {"parts": parts}}
        return key, {"parent": parent, "message": message | more}

    nodes = [("root", {"parent": None, "message": None}), node("system", "root", "system", ["Be nice."])]
    nodes.append(node("tool", "system", "assistant", ["search('x')"], recipient="browser"))
    for number, text in enumerate(texts):
        parent = nodes[-1][0]
        role = "user" if number % 2 == 0 else "assistant"
        nodes.append(node(str(number), parent, role, [{"asset": "x"}, text]))
    mapping = dict([node("abandoned", "0", "assistant", ["A first try."]), *reversed(nodes)])
    return {
        "id": name,
        "title": f"About {name}",
        "create_time": 1.7e9,
        "mapping": mapping,
        "current_node": nodes[-1][0],
    }


def claude(name, *texts):
    messages = []
    for number, text in enumerate(texts):
        message = {
            "uuid": f"{name}-{number}",
            "sender": "human" if number % 2 == 0 else "assistant",
            "text": "",
            "created_at": "2025-01-02T03:04:05Z",
            "content": [{"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": text}],
        }
        messages.append(message)
    return {"uuid": name, "name": f"About {name}", "chat_messages": messages}


def log_standup(memory):
    """Logs two messages of one conversation, a day apart, and returns their ids."""
    texts = {
        "2026-03-01": "We move the release to Tuesday.",
        "2026-03-02": "Fine. Support has only 2 people on Friday.",
    }
    return [memory.log(text, conversation="standup", speaker="Ada", at=day).id for day, text in texts.items()]


def damaged(value, chance, rate):
    """A copy of a JSON value in which this share of the parts has another shape."""
    if chance.random() < rate:
        return chance.choice([None, 7, True, "", "text", [], [None], [[]], {}, {"kind": []}])
    if isinstance(value, dict):
        return {name: damaged(inner, chance, rate) for name, inner in value.items()}
    if isinstance(value, list):
        return [damaged(item, chance, rate) for item in value]
    return value

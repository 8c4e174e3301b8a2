"""Word and PowerPoint files, put together from pieces of XML."""

from support.samples import zipped

_STANDARD = "http://schemas.openxmlformats.org"
_MICROSOFT = "http://schemas.microsoft.com/office"
_NAMESPACES = {
    "a": f"{_STANDARD}/drawingml/2006/main",
    "a14": f"{_MICROSOFT}/drawing/2010/main",
    "c": f"{_STANDARD}/drawingml/2006/chart",
    "cx": f"{_MICROSOFT}/drawing/2014/chartex",
    "dgm": f"{_STANDARD}/drawingml/2006/diagram",
    "future": "urn:example:future",
    "m": f"{_STANDARD}/officeDocument/2006/math",
    "mc": f"{_STANDARD}/markup-compatibility/2006",
    "o": "urn:schemas-microsoft-com:office:office",
    "p": f"{_STANDARD}/presentationml/2006/main",
    "p188": f"{_MICROSOFT}/powerpoint/2018/8/main",
    "pic": f"{_STANDARD}/drawingml/2006/picture",
    "r": f"{_STANDARD}/officeDocument/2006/relationships",
    "v": "urn:schemas-microsoft-com:vml",
    "w": f"{_STANDARD}/wordprocessingml/2006/main",
    "w14": f"{_MICROSOFT}/word/2010/wordml",
    "w15": f"{_MICROSOFT}/word/2012/wordml",
    "wp": f"{_STANDARD}/drawingml/2006/wordprocessingDrawing",
    "wps": f"{_MICROSOFT}/word/2010/wordprocessingShape",
}


def xml(tag, content, attributes=""):
    declarations = " ".join(f'xmlns:{prefix}="{address}"' for prefix, address in _NAMESPACES.items())
    return f"<{tag} {declarations} {attributes}>{content}</{tag}>"


def relationships(targets):
    """By their ids. An id without its digits is also the relationship's kind."""
    links = ""
    for name, target in targets.items():
        kind = f"{_NAMESPACES['r']}/{name.rstrip('0123456789')}"
        mode = "External" if "://" in target else "Internal"
        links += f'<Relationship Id="{name}" Type="{kind}" Target="{target}" TargetMode="{mode}"/>'
    return f'<Relationships xmlns="{_STANDARD}/package/2006/relationships">{links}</Relationships>'


def word_members(body, files=None, **related):
    """Each keyword is a related member's content, or a link's address. `files` are taken as they are."""
    members = {"word/document.xml": xml("w:document", f"<w:body>{body}</w:body>")}
    targets = {}
    for name, content in related.items():
        targets[name] = content if content.startswith("https://") else f"{name}.xml"
        members[f"word/{name}.xml"] = xml(f"w:{name}", content)
    for name, content in (files or {}).items():
        targets[name.partition(".")[0]] = name
        members[f"word/{name}"] = content
    return members | {"word/_rels/document.xml.rels": relationships(targets)}


def word(body, files=None, **related):
    return zipped(word_members(body, files, **related))


def run(text, look=""):
    return f'<w:r><w:rPr>{look}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def paragraph(*content, settings=""):
    """What is not XML becomes a run."""
    runs = "".join(piece if piece.startswith("<") else run(piece) for piece in content)
    return f"<w:p><w:pPr>{settings}</w:pPr>{runs}</w:p>"


def value(tag, setting):
    return f'<w:{tag} w:val="{setting}"/>'


def style(name, content="", based_on=""):
    return f'<w:style w:styleId="{name}">{value("basedOn", based_on)}{content}</w:style>'


def slide(shapes, attributes=""):
    return xml("p:sld", f"<p:cSld><p:spTree>{shapes}</p:spTree></p:cSld>", attributes)


def deck_members(*slides, related=None, of_deck=None, master=""):
    """Every slide is related to the members in `related`, and the presentation to those in `of_deck`."""
    related, of_deck = related or {}, of_deck or {}
    members = {f"ppt/{name}.xml": content for name, content in (related | of_deck).items()}
    targets = {name: f"{name}.xml" for name in of_deck}
    entries = ""
    for number, content in enumerate(slides):
        # The names of the files say nothing about the order.
        name = f"slide{len(slides) - number}"
        entries += f'<p:sldId r:id="{name}"/>'
        targets[name] = f"/ppt/slides/{name}.xml"
        members[f"ppt/slides/{name}.xml"] = content
        members[f"ppt/slides/_rels/{name}.xml.rels"] = relationships({other: f"../{other}.xml" for other in related})
    return members | {
        "ppt/presentation.xml": xml("p:presentation", f"<p:sldIdLst>{entries}</p:sldIdLst>"),
        "ppt/_rels/presentation.xml.rels": relationships(targets),
        "ppt/master.xml": master or slide(""),
        "ppt/_rels/slideLayout.xml.rels": relationships({"slideMaster": "master.xml"}),
    }


def line(text, settings="", look="", level=0):
    """A paragraph in a shape."""
    return f'<a:p><a:pPr lvl="{level}">{settings}</a:pPr><a:r><a:rPr {look}/><a:t>{text}</a:t></a:r></a:p>'


def shape(*lines, at=None, placeholder="", styles="", attributes="", outline=""):
    """`at` is left, top, width and height. What is not XML becomes a line."""
    text = "".join(piece if piece.startswith("<") else line(piece) for piece in lines)
    frame = '<a:xfrm><a:off x="{}" y="{}"/><a:ext cx="{}" cy="{}"/></a:xfrm>'.format(*at) if at else ""
    role = f"<p:ph {placeholder}/>" if placeholder else ""
    return (
        f"<p:sp><p:nvSpPr><p:cNvPr {attributes}/><p:nvPr>{role}</p:nvPr></p:nvSpPr><p:spPr>{frame}{outline}</p:spPr>"
        f"<p:txBody><a:lstStyle>{styles}</a:lstStyle>{text}</p:txBody></p:sp>"
    )

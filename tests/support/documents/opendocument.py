"""OpenDocument files, put together from pieces of XML."""

from support.samples import zipped

_STANDARD = "urn:oasis:names:tc:opendocument:xmlns"
_NAMESPACES = {
    **{name: f"{_STANDARD}:{name}:1.0" for name in ("office", "text", "table", "style", "chart", "form", "meta")},
    "dc": "http://purl.org/dc/elements/1.1/",
    "draw": f"{_STANDARD}:drawing:1.0",
    "field": "urn:openoffice:names:experimental:ooo-ms-interop:xmlns:field:1.0",
    "fo": f"{_STANDARD}:xsl-fo-compatible:1.0",
    "loext": "urn:org:documentfoundation:names:experimental:office:xmlns:loext:1.0",
    "number": f"{_STANDARD}:datastyle:1.0",
    "presentation": f"{_STANDARD}:presentation:1.0",
    "svg": f"{_STANDARD}:svg-compatible:1.0",
    "xlink": "http://www.w3.org/1999/xlink",
}


def xml(tag, content):
    declarations = " ".join(f'xmlns:{prefix}="{address}"' for prefix, address in _NAMESPACES.items())
    return f"<office:{tag} {declarations}>{content}</office:{tag}>"


def members(body, kind="text", styles="", automatic="", masters=""):
    content = f"<office:automatic-styles>{automatic}</office:automatic-styles>"
    content += f"<office:body><office:{kind}>{body}</office:{kind}></office:body>"
    named = f"<office:styles>{styles}</office:styles><office:master-styles>{masters}</office:master-styles>"
    mime_type = f"application/vnd.oasis.opendocument.{'graphics' if kind == 'drawing' else kind}"
    listed = "".join(
        f'<m:file-entry m:full-path="{path}" m:media-type="{media_type}"/>'
        for path, media_type in (("/", mime_type), ("content.xml", "text/xml"), ("styles.xml", "text/xml"))
    )
    return {
        "mimetype": mime_type,
        "content.xml": xml("document-content", content),
        "styles.xml": xml("document-styles", named),
        "META-INF/manifest.xml": f'<m:manifest xmlns:m="{_STANDARD}:manifest:1.0">{listed}</m:manifest>',
    }


def document(body, kind="text", files=None, **styles):
    return zipped(members(body, kind, **styles) | (files or {}))


def paragraph(content, style=""):
    return f'<text:p text:style-name="{style}">{content}</text:p>'


def heading(content, level=1, attributes=""):
    return f'<text:h text:outline-level="{level}" {attributes}>{content}</text:h>'


def span(content, style):
    return f'<text:span text:style-name="{style}">{content}</text:span>'


def style(name, family="text", look="", attributes="", properties="text"):
    settings = f"<style:{properties}-properties {look}/>"
    return f'<style:style style:name="{name}" style:family="{family}" {attributes}>{settings}</style:style>'


def frame(content, attributes=""):
    return f"<draw:frame {attributes}>{content}</draw:frame>"


def text_box(content, attributes=""):
    """What is not XML becomes a paragraph."""
    return frame(f"<draw:text-box>{_as_xml(content)}</draw:text-box>", attributes)


def item(*content, attributes=""):
    return f"<text:list-item {attributes}>{''.join(map(_as_xml, content))}</text:list-item>"


def listed(*items, style="", attributes=""):
    content = "".join(piece if piece.startswith("<text:list-") else item(piece) for piece in items)
    named = f'text:style-name="{style}"' if style else ""
    return f"<text:list {named} {attributes}>{content}</text:list>"


def list_style(name, *levels):
    """Each level is given by its attributes."""
    content = ""
    for number, attributes in enumerate(levels, 1):
        kind = "bullet" if "bullet-char" in attributes else "number"
        content += f'<text:list-level-style-{kind} text:level="{number}" {attributes}/>'
    return f'<text:list-style style:name="{name}">{content}</text:list-style>'


def cell(content="", attributes=""):
    return f"<table:table-cell {attributes}>{_as_xml(content) if content else ''}</table:table-cell>"


def table(*rows):
    content = "".join(f"<table:table-row>{''.join(row)}</table:table-row>" for row in rows)
    return f"<table:table>{content}</table:table>"


def _as_xml(content):
    return content if content.startswith("<") else paragraph(content)

"""Streams the elements of a large XML document."""

from collections.abc import Container, Iterator
from typing import IO
from xml.etree.ElementTree import Element, TreeBuilder, XMLParser

CHUNK_BYTES = 16 * 1024


def local_name(tag: str) -> str:
    return tag.rpartition("}")[2]


def stream(file: IO[bytes], whole: Container[str], opening: Container[str] = ()) -> Iterator[Element]:
    """Elements with a tag in `whole` once they are complete, and those in `opening` before what they hold.

    `iterparse` would run Python for every element. Here C builds the tree, which is emptied after each chunk.
    """
    builder = TreeBuilder()
    top = builder.start("top", {})
    parser = XMLParser(target=builder)
    opened: set[Element] = set()

    def drain(parent: Element, complete: bool) -> Iterator[Element]:
        growing = None if complete or not len(parent) else parent[-1]
        for child in parent:
            if child.tag in whole:
                if child is not growing:
                    yield child
                continue
            if child.tag in opening and child not in opened:
                opened.add(child)
                yield child
            yield from drain(child, child is not growing)
        del parent[: None if complete else -1]

    with file:
        while chunk := file.read(CHUNK_BYTES):
            parser.feed(chunk)
            yield from drain(top, complete=False)
    parser.close()
    yield from drain(top, complete=True)

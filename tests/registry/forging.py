"""Taking a stored version apart, and putting it together again with checksums that match."""

import json

import safetensors.numpy

from ensemblist.registry.format import ARRAYS, ATTACHMENTS, MANIFEST, seal


def take_apart(folder):
    """The manifest as a dict, and the arrays of each other file."""
    document = json.loads((folder / MANIFEST).read_bytes())
    del document["checksums"]
    files = {name: safetensors.numpy.load_file(folder / name) for name in (ARRAYS, ATTACHMENTS)}
    return document, files


def put_together(folder, document, files):
    """Each of `files` is its arrays, or else its bytes."""
    packed = {
        name: content if isinstance(content, bytes) else safetensors.numpy.save(content)
        for name, content in files.items()
    }
    for name, content in seal(document, packed).items():
        (folder / name).write_bytes(content)

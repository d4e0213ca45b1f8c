import gzip
import hashlib

import pytest


@pytest.mark.parametrize(
    ("format", "selector", "text"),
    [
        ("xml", "a", "<r><a>é</a></r>"),
        ("csv", "a", "a,b\né,2"),
        ("jsonl", "a", '{"a": "é"}'),
        ("html", "a", "<a>é</a>"),
    ],
)
@pytest.mark.parametrize("layers", [1, 2])
def test_selectors_see_a_gzipped_file_unpacked_and_its_digest_is_as_sent(
    read, format, selector, text, layers
):
    body = text.encode()
    for _ in range(layers):
        body = gzip.compress(body)
    spider = f"format: {format}\nfields: {{a: {selector}, sha: {{value: '{{{{ page.sha256 }}}}'}}}}"
    assert read(spider, body).rows == [{"a": "é", "sha": hashlib.sha256(body).hexdigest()}]


@pytest.mark.parametrize(
    ("body", "kind", "says"),
    [
        (gzip.compress(b"a" * 2000), "too_large", "limits.max_body"),
        (gzip.compress(b"a,b\n1,2\n")[:-10], "parse", "cut short"),
    ],
    ids=["large", "cut"],
)
def test_a_file_that_cannot_be_unpacked_fails_unless_only_links_are_wanted(read, body, kind, says):
    limits = "limits: {max_body: 1000}\n"
    failure = read(f"{limits}format: csv", body).failure
    assert (failure.kind, says in failure.error) == (kind, True)
    assert read(f"{limits}follow: {{links: a}}", body).failure is None

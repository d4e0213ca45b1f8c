import pickle
import subprocess
import sys
from urllib.parse import unquote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from collector.spider.templates.lookups import compile_lookups
from collector.spider.templates.sandbox import JinjaTemplate
from collector.spider.templates.template import Template, TemplateError, UndefinedName

NAMES = {
    "nothing": None,
    "n": 2,
    "text": "a b/c",
    "gappy": [1, None],
    "empty": [],
    "shelf": {"items": ["x"], "width": 1.5},
    "scraped": "{{ 7 * 7 }}",
}


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("{{ n }}", 2),
        ("{{ n * 2 }}", 4),
        ("{{ gappy | select('gt', 0) | list }}", [1]),
        ("{{ nothing is odd }}", False),
        ("{{ n }}{{ n }}", "22"),
        ("{{ n > 1 }}\n", True),
        ("{{ shelf }}", {"items": ["x"], "width": 1.5}),
        ("{{ shelf.items }}", ["x"]),
        ("{{ shelf.items | length }}", 1),
        ("{{ shelf.keys() }}", ["items", "width"]),
        ("{{ range(n) }}", [0, 1]),
        ("is {{ n > 1 }}: {{ gappy }}", "is true: [1, null]"),
        ("{{ '%03d' % n }}", "002"),
        ("{% for i in range(n) %}{{ i }},{% endfor %}", "0,1,"),
        ("<{{ scraped }}>", "<{{ 7 * 7 }}>"),
        ("{{ scraped | upper }}", "{{ 7 * 7 }}"),
        ("{a {b}} {# c", "{a {b}} {# c"),
        ({"a": ["{{ n }}", 5]}, {"a": [2, 5]}),
    ],
)
def test_values(source, expected):
    value = Template(source).render(NAMES)
    assert (value, type(value)) == (expected, type(expected))


@pytest.mark.parametrize(
    "expression",
    [
        "nothing",
        "nothing.a.b",
        "nothing[0]",
        "nothing[1:]",
        "nothing + 1",
        "-nothing",
        "nothing ~ 'x'",
        "nothing | upper",
        "nothing | string",
        "nothing | join(',')",
        "nothing.upper()",
        "'%s' % nothing",
        "'{}'.format(nothing)",
        "text | replace('a', nothing)",
        "gappy | sum",
        "empty[0]",
        "empty | first",
    ],
)
def test_null_spreads_and_never_prints(expression):
    assert Template(f"{{{{ {expression} }}}}").render(NAMES) is None
    assert Template(f"a{{{{ {expression} }}}}b").render(NAMES) is None
    assert Template(f"/{{{{ {expression} }}}}").render_url(NAMES) is None


@pytest.mark.parametrize(
    "expression",
    ["nothing > 0", "nothing <= 0", "nothing == 0", "nothing != 0", "1 in nothing", "0 < n < nothing"],
)
def test_a_comparison_with_null_is_false(expression):
    assert Template(f"{{{{ {expression} }}}}").render(NAMES) is False


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("{{ nothing is none }}", True),
        ("{{ nothing == null }}", True),
        ("{{ n != none }}", True),
        ("{{ nothing | default('z') }}", "z"),
        ("{{ shelf.depth | default(0) }}", 0),
        ("{{ nothing or 'z' }}", "z"),
        ("{{ gappy | join('-') }}", "1"),
        ("a{{ 'b' if nothing }}", "a"),
        ("{% for x in nothing %}{{ x }}{% endfor %}", ""),
        ("{{ text | int(0) }}", 0),
    ],
)
def test_null_can_be_asked_about(source, expected):
    assert Template(source).render(NAMES) == expected


@pytest.mark.parametrize("source", ["{{ txet }}", "{{ txet + 1 }}", "{{ [txet] }}", "a{{ txet | upper }}"])
def test_an_undefined_name_is_an_error(source):
    with pytest.raises(UndefinedName, match='"txet" is not defined'):
        Template(source).render(NAMES)


@pytest.mark.parametrize(
    "source",
    [
        "{{ text.__class__ }}",
        "{{ (text).__class__.__mro__ }}",
        "{{ text | attr('__class__') }}",
        "{{ text['__class__'] }}",
        "{{ '{0.__class__}'.format(text) }}",
        "{{ gappy.append(1) }}",
        "{{ (text).upper }}",
        "{% include 'x' %}",
        "{% macro m() %}{{ m() }}{% endmacro %}",
        "{{ gappy | random }}",
        "{{ text | int }}",
        "{{ n / 0 }}",
        "{{ n",
    ],
)
def test_what_cannot_be_done_is_a_template_error(source):
    with pytest.raises(TemplateError):
        Template(source).render(NAMES)


@pytest.mark.parametrize(
    "source",
    [
        "{{ 9 ** (9 ** 9) }}",
        "{{ 'a' * 10 ** 10 }}",
        "{{ 10 ** 10 * [1] }}",
        "{{ range(10 ** 9) | list }}",
        "{{ 'a' | center(10 ** 10) }}",
        "{{ 'a'.zfill(10 ** 10) }}",
        "{{ '%9999999999d' % 1 }}",
        "{{ '{:>9999999999}'.format(1) }}",
        "{{ ('a' * 10 ** 6) | replace('a', 'a' * 10 ** 6) }}",
        "{{ range(10 ** 5) | join('a' * 10 ** 6) }}",
        "{% set a = 'a' * 10 ** 6 %}" + "{% set a = a ~ a %}" * 40,
        "{% for a in range(9999) %}{% for b in range(9999) %}{% endfor %}{% endfor %}",
        "{{ " + "(" * 2000 + "1" + ")" * 2000 + " }}",
    ],
    ids=lambda source: source[:40],
)
def test_a_runaway_template_is_stopped(source):
    with pytest.raises(TemplateError, match=r"too (large|big|long)|loops more"):
        Template(source).render({})


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("{{ text }}/{{ text }}", "a b/c/a%20b%2Fc"),
        ("/{{ text | upper }}?q={{ '&' }}", "/A%20B%2FC?q=%26"),
        ("/{{ text | urlencode }}", "/a%20b%2Fc"),
        ("/{{ text | safe }}", "/a b/c"),
        ("{% if n %}{{ text }}{% endif %}/{{ text }}", "a b/c/a%20b%2Fc"),
    ],
)
def test_urls(source, expected):
    assert Template(source).render_url(NAMES) == expected


@given(st.text())
def test_any_text_stays_inside_its_part_of_a_url(text):
    _, part = Template("/{{ text }}").render_url({"text": text}).split("/")
    assert unquote(part) == text
    assert not set(part) & set("?#& ")


@given(
    st.lists(st.sampled_from(["{{ a }}", "{{b.c}}", "{{ b.items }}", "x", " ", "}", "%"]), min_size=1),
    st.recursive(st.none() | st.booleans() | st.integers() | st.text(), st.lists, max_leaves=3),
)
def test_the_shortcut_for_lookups_agrees_with_jinja(parts, value):
    source = "".join(parts)
    names = {"a": value, "b": {"c": value, "items": 1}}
    quick, full = compile_lookups(source), JinjaTemplate(source)
    assert (quick.reads, quick.is_expression) == (full.reads, full.is_expression)
    if quick.is_expression:
        assert quick.value(names) == full.value(names)
    else:
        outputs = [compiled.chunks(names) for compiled in (quick, full)]
        first, second = ((chunks and [chunk for chunk in chunks if chunk.text]) or [] for chunks in outputs)
        assert first == second


def test_env_is_read_from_the_process_and_kept_out_of_errors(monkeypatch):
    template = Template({"a": "{{ env.SHOP_KEY }}", "b": "{{ env['SHOP_ID'] | upper }} {{ n }}"})
    assert (template.env_names, template.names) == ({"SHOP_KEY", "SHOP_ID"}, {"env", "n"})
    monkeypatch.setenv("SHOP_KEY", "hush")
    with pytest.raises(TemplateError, match="SHOP_ID is not set"):
        template.render(NAMES)
    monkeypatch.setenv("SHOP_ID", "a")
    assert template.render(NAMES) == {"a": "hush", "b": "A 2"}
    for source in ("{{ [1].index(env.SHOP_KEY) }}", "{{ {'a': 1}[env.SHOP_KEY] }}"):
        with pytest.raises(TemplateError) as caught:
            Template(source).render({})
        assert "hush" not in str(caught.value)


def test_a_used_template_pickles():
    template = Template("{{ n + 1 }}")
    assert pickle.loads(pickle.dumps(template)).render(NAMES) == template.render(NAMES) == 3


def test_an_ordinary_spider_loads_without_the_heavy_libraries():
    compiled = """
import sys
from collector.spider.load import parse_spider
text = '''
vars: {base: "https://a.example"}
seeds: "{{ vars.base }}/"
fields: {title: h1}
'''
parse_spider(text, "s.yaml")
print(*sorted({"jinja2", "jsonschema", "babel", "lxml", "jmespath"} & set(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", compiled], text=True).strip() == ""

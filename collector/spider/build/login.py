"""The `login` section."""

from collector.formats import HTML, JSON, TEXT
from collector.spider.build.context import BuildContext, TemplateScope
from collector.spider.build.selectors import CHECKS, SelectorContext, build_selectors
from collector.spider.css import css_problem
from collector.spider.definition import Login, RequestTemplate, Selectors
from collector.spider.yaml.nodes import Node
from collector.urls import resolve

SCOPE = TemplateScope("login", built_in=("vars",), env=True)
SELECTOR_SCOPE = TemplateScope("login", built_in=("vars", "page"))


def build_login(build: BuildContext, node: Node) -> Login | None:
    if not node.value or "url" not in node:
        return None
    if not node.was_given("form") and not node.was_given("json"):
        build.problems.add(node, 'this login has no values. Add "form", or "json" for an API.')
    if "json" in node:
        build.forbid(node, ["submit", "click", "browser"], 'is for a login with "form". Remove it.')
    if "{" not in (url := node.get("url")) and resolve(url) is None:
        advice = "Give one whole URL, starting with https:// or http://."
        build.problems.add(node["url"], f'"{url}" is not a URL to fetch. {advice}')
    if node.get("browser"):
        build.forbid(node, ["submit", "headers"], 'has no effect with "browser". Remove it.')
    request = build.request(node, SCOPE)
    assert request.url is not None
    usual = JSON.language if "json" in node else HTML.language
    return Login(
        url=request.url,
        request=RequestTemplate(headers=request.headers, form=request.form, json=request.json),
        submit=build_selectors(build, node, "submit", SelectorContext("css", "css", SELECTOR_SCOPE)),
        browser=node.get("browser", False),
        click=build.optional_text(node, "click", css_problem),
        success=_by_language(build, node, "success", usual),
        token=_by_language(build, node, "token", usual),
        expired_if=_by_language(build, node, "expired_if", usual),
    )


def _by_language(build: BuildContext, node: Node, key: str, usual: str) -> dict[str, Selectors]:
    """A string is CSS on an HTML answer and JMESPath on a JSON one, and need be valid as only one of them."""
    found: dict[str, Selectors] = {}
    for item in node.get_list(key):
        languages = [HTML.language, JSON.language]
        if isinstance(item.value, str):
            languages = [name for name in languages if not CHECKS[name](item.value)] or [usual]
        elif "jmespath" not in item and any(step in item for step in ("css", "xpath", "label")):
            languages = [HTML.language]
        else:
            languages.append(TEXT.language)
        for language in languages:
            context = SelectorContext(language, language, SELECTOR_SCOPE)
            selectors = build_selectors(
                build, node.with_value({key: node[key].with_value([item])}), key, context
            )
            found[language] = found.get(language, ()) + selectors
    return found

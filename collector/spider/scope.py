"""Which URLs a crawl may visit, as far as the spider alone can tell. The store knows the seeds' hosts."""

from collector.spider.definition import Scope
from collector.urls import hostname_of


def site_of(url: str) -> str:
    """By default a host is in scope with or without `www.`, on any port."""
    return hostname_of(url).removeprefix("www.")


def names_host(scope: Scope, url: str) -> bool:
    hostname = hostname_of(url)
    return any(hostname == domain or hostname.endswith(f".{domain}") for domain in scope.domains)


def within_domains(scope: Scope, url: str) -> bool:
    return not scope.domains or "*" in scope.domains or names_host(scope, url)


def within_scope(scope: Scope, url: str) -> bool:
    return within_domains(scope, url) and scope.filter.allows(url)

"""Only the service's own pages, and programs that are no browser, may change a site.

The key is checked earlier, for every route. That is not enough, since a browser that has been
given the key sends it with any page's request, and with no key set any page can reach localhost.
"""

from fastapi import Request

from corrocast.services.errors import HttpError


def refuse_other_origins(request: Request) -> None:
    if request.method in ("GET", "HEAD"):
        return
    headers = request.headers
    if "sec-fetch-site" in headers:  # This holds behind a proxy that rewrites the host, too.
        ours = headers["sec-fetch-site"] == "same-origin"
    elif "origin" in headers:  # Over plain HTTP to another machine, a browser sends only this.
        ours = headers["origin"].partition("://")[2] == headers.get("host")
    else:
        ours = True
    if not ours:
        raise HttpError("forbidden", "a page of another site may not send forms to this one")

"""Each module here is a page, and is served by being here.

It defines `router = APIRouter(prefix="/NAME")` and answers with `render(request, "NAME", ...)`,
whose template in `../templates` extends `live.html`. A route that changes anything takes POST.
"""

"""`mcrl-grader review`."""

from typing import Annotated

from typer import Option

from mcrl_grader.commands import CourseOption, ResultsArgument


def review(
    out: ResultsArgument,
    port: Annotated[int, Option(min=0, max=65535, help="0 takes any free port.")] = 8737,
    host: Annotated[str, Option(help="The address to listen on.")] = "127.0.0.1",
    url: Annotated[str, Option(help="The site's address behind an HTTPS proxy.")] = "",
    add: Annotated[
        list[str] | None, Option(metavar="NAME", help="Make a marker's link, and exit.")
    ] = None,
    revoke: Annotated[
        list[str] | None, Option(metavar="NAME", help="End a marker's link at once, and exit.")
    ] = None,
    list_links: Annotated[bool, Option("--list", help="List the links, and exit.")] = False,
    course: CourseOption = None,
) -> None:
    """Serve the marking site, and print your secret link to it."""
    if add or revoke or list_links:
        from mcrl_grader.review.site.links import manage_links

        manage_links(out, add or [], revoke or [])
    else:
        from mcrl_grader.review.site.server import serve

        serve(out, course, host, port, url)

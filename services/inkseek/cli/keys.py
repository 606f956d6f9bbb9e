"""`inkseek keys`. It works on the catalog itself, so no call to a server can make a key."""

import json
import math
from datetime import UTC, datetime
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated, Any

import typer

from inkseek.cli.session import JsonOption, local_engine
from inkseek.cli.terminal import say, show

if TYPE_CHECKING:
    from inkseek.catalog.keys import Key

app = typer.Typer(help="Create, list and revoke keys.", no_args_is_help=True)


class RoleName(StrEnum):
    READ = "read"
    WRITE = "write"
    ADMIN = "admin"


@app.command()
def create(
    name: Annotated[str, typer.Argument(help="Who or what it is for.")],
    collections: Annotated[
        list[str] | None,
        typer.Option(
            "--collection", "-c", metavar="NAME", help="A collection that it may use. Repeat it for more."
        ),
    ] = None,
    everywhere: Annotated[
        bool, typer.Option("--all-collections", help="Every collection, present and future.")
    ] = False,
    role: Annotated[RoleName, typer.Option(help="Each includes the one before it.")] = RoleName.READ,
    rate: Annotated[float, typer.Option(help="Requests a second, on each gateway. 0 sets no limit.")] = 100,
    as_json: JsonOption = False,
) -> None:
    """Print a new key. From the first key on, servers require one."""
    from inkseek.catalog.keys import Role
    from inkseek.engine.checks import check_text

    if everywhere == bool(collections):
        raise typer.BadParameter("give either --collection or --all-collections")
    if not 0 <= rate < math.inf:
        raise typer.BadParameter("it must be a number, zero or more", param_hint="--rate")
    check_text("key's name", name)
    with local_engine() as engine:
        scope = [engine.collection(each) for each in collections] if collections else None
        key, secret = engine.catalog.keys.create(name, Role[role.name], scope, rate)
    print(json.dumps(_described(key) | {"key": secret}) if as_json else secret)
    say(f"Keep this key now: only its hash is stored. `inkseek keys revoke {key.id}` ends it.")


@app.command("list")
def list_keys(as_json: JsonOption = False) -> None:
    """List the keys, without their secrets."""
    with local_engine() as engine:
        keys = engine.catalog.keys.all()
    if as_json:
        for key in keys:
            print(json.dumps(_described(key)))
    elif keys:
        show([("ID", "NAME", "ROLE", "COLLECTIONS", "RATE", "CREATED", "STATE"), *map(_row, keys)])
    else:
        say("There are no keys, so a server on loopback is open to this machine's programs.")


@app.command()
def revoke(id: Annotated[str, typer.Argument(help="The key's id, or the key itself.")]) -> None:
    """End a key at once, on every gateway, with its open streams and its thumbnail URLs."""
    with local_engine() as engine:
        key = engine.catalog.keys.with_secret(id)
        engine.catalog.keys.revoke(key.id if key else id)


def _described(key: "Key") -> dict[str, Any]:
    return {
        "id": key.id,
        "name": key.name,
        "role": key.role.name.lower(),
        "collections": None if key.scope is None else sorted(key.scope),
        "rate": key.rate,
        "createTime": datetime.fromtimestamp(key.create_time, UTC).isoformat(timespec="seconds"),
        "revoked": key.revoked,
    }


def _row(key: "Key") -> tuple[str, ...]:
    scope = "(all)" if key.scope is None else ", ".join(sorted(key.scope)) or "(none left)"
    rate = f"{key.rate:g}/s" if key.rate else "any"
    day = str(datetime.fromtimestamp(key.create_time, UTC).date())
    return key.id, key.name, key.role.name.lower(), scope, rate, day, "revoked" if key.revoked else "active"

"""Deciding, before a request's body is read, whether it may go on."""

from dataclasses import dataclass

from inkseek.catalog.keys import Key
from inkseek.catalog.records import Collection
from inkseek.engine.engine import Engine
from inkseek.errors import InvalidArgument, NotFound, PermissionDenied, Unauthenticated, Unavailable
from inkseek.gateway.access.caller import OWNER, Caller
from inkseek.gateway.access.links import signer
from inkseek.gateway.access.rules import Reach, Rule


@dataclass(frozen=True)
class Claim:
    """What a request's headers and URL say. A gRPC call gives only the first."""

    authorization: str = ""
    collection: str | None = None
    digest: str = ""
    token: str = ""
    """A thumbnail URL's signature."""
    address: str = ""
    foreign_host: bool = False
    foreign_origin: str | None = None


class Gate:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._keys = engine.catalog.keys
        self._locked = False

    def needs_keys(self) -> bool:
        """True from the first key on, whatever becomes of it."""
        if not self._locked and self._keys.ever_made():
            self._locked = True
        return self._locked

    def admit(self, rule: Rule, claim: Claim) -> Caller:
        try:
            caller = self._caller(rule, claim)
        except Unavailable as error:
            # The cause names the database's address, which is for the log and not for a stranger.
            outage = Unavailable(error.reason, "the catalog is unavailable; try again")
            outage.add_note(error.message)
            raise outage from None
        if claim.collection is not None:
            caller.require(claim.collection)
        return caller

    def _caller(self, rule: Rule, claim: Claim) -> Caller:
        if claim.authorization:
            return _holder(rule, self._bearer(claim.authorization))
        if claim.token:
            return _holder(rule, signer(self._keys, claim.token, claim.collection or "", claim.digest))
        return self._keyless(rule, claim)

    def _bearer(self, authorization: str) -> Key:
        scheme, _, secret = authorization.partition(" ")
        if scheme.lower() == "bearer" and (key := self._keys.with_secret(secret.strip())):
            return key
        raise Unauthenticated("INVALID_KEY", "this is not one of the server's keys, sent as `Bearer KEY`")

    def _keyless(self, rule: Rule, claim: Claim) -> Caller:
        if not (locked := self.needs_keys()):
            # A page can point its own name at 127.0.0.1, but cannot hide that name.
            if claim.foreign_host:
                raise PermissionDenied("FOREIGN_HOST", "this server answers only to localhost and 127.0.0.1")
            if claim.foreign_origin is None:
                return OWNER
        public = self._public(claim.collection) if rule.public else None
        if public and (
            claim.foreign_origin is None or {claim.foreign_origin, "*"} & {*public.allowed_origins}
        ):
            return Caller(visiting=public)
        if public or not locked:
            raise PermissionDenied("FOREIGN_ORIGIN", "pages from this origin may not make this call")
        raise Unauthenticated("KEY_REQUIRED", "this needs a key: set INKSEEK_KEY, or send it as `Bearer KEY`")

    def _public(self, name: str | None) -> Collection | None:
        try:
            collection = self._engine.collection(name or "")
        except (InvalidArgument, NotFound):
            return None
        return collection if collection.public else None


def _holder(rule: Rule, key: Key) -> Caller:
    if key.revoked:
        raise Unauthenticated("KEY_REVOKED", "this key has been revoked")
    if rule.role and key.role < rule.role:
        raise PermissionDenied(
            "ROLE_TOO_LOW",
            f"this needs the {rule.role.name.lower()} role; the key has {key.role.name.lower()}",
        )
    if rule.reach is Reach.ALL and key.scope is not None:
        raise too_narrow("this")
    return Caller(key)


def too_narrow(what: str) -> PermissionDenied:
    return PermissionDenied("SCOPE_TOO_NARROW", f"{what} needs a key for all collections")

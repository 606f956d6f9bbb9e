"""Building an index version beside the active one, and switching to it."""

from collections.abc import Sequence

from inkseek.catalog.records import Collection, Json, Version
from inkseek.catalog.vectors import ByImage
from inkseek.engine.encoders import Plan
from inkseek.engine.pipeline import in_batches
from inkseek.engine.representations import DEFAULTS
from inkseek.errors import FailedPrecondition, InvalidArgument, NotFound
from inkseek.inference.bundle import Bundle
from inkseek.jobs.runner import Run
from inkseek.preprocess.service import Kind


def reindex(run: Run, names: Sequence[str] = (), reset: bool = False) -> Json:
    """Move to the named representations and to today's shipped models. Trained ones stay, unless `reset`."""
    collection, kind = run.collection, Kind(run.collection.kind)
    names = names or (DEFAULTS[kind] if reset else [each.name for each in collection.active.encodings])
    bundles = (
        {} if reset else {name: bundle for name, bundle in active_bundles(run).items() if bundle.trained}
    )
    return switch(run, run.engine.encoders.plan(kind, names, run.progress, bundles))


def rollback(run: Run) -> Json:
    check_can_roll_back(run.collection)
    assert run.collection.previous
    return switch(run, Plan(run.collection.previous.encodings, {}))


def check_can_roll_back(collection: Collection) -> None:
    if collection.previous is None:
        raise FailedPrecondition(
            "NO_PREVIOUS_VERSION", f"{collection.name!r} has no earlier version to return to"
        )


def active_bundles(run: Run) -> dict[str, Bundle]:
    """By representation. One that the store has lost is left out."""
    bundles = {}
    for encoding in run.collection.active.encodings:
        try:
            if bundle := run.engine.encoders.bundle(encoding):
                bundles[encoding.name] = bundle
        except NotFound:
            continue
    return bundles


def switch(run: Run, plan: Plan, ready: ByImage | None = None) -> Json:
    """Vectors are stored as they are made, so a run that was cut short goes on where it stopped.

    `ready` holds vectors that the caller has made already.
    """
    catalog, collection = run.engine.catalog, run.collection
    if plan.encodings == collection.active.encodings:
        catalog.versions.abandon(run.operation, collection)
        for digest, folder in plan.bundles.items():
            catalog.store.put_bundle(digest, folder)
        return _report(collection.active, switched=False, encoded=0)
    version = catalog.versions.begin(run.operation, collection, plan.encodings, plan.bundles)
    encoded = _encode(run, version, "Encoding", ready or {})
    catalog.versions.announce(run.operation, collection, version)
    encoded += _encode(run, version, "Catching up", {})
    run.engine.searcher(collection, version).view.warm(run.engine.collection(collection.name))
    catalog.versions.activate(run.operation, collection, version)
    return _report(version, switched=True, encoded=encoded)


def _encode(run: Run, version: Version, stage: str, ready: ByImage) -> int:
    engine, collection = run.engine, run.collection
    catalog = engine.catalog

    def encode(image: str) -> ByImage:
        try:
            copy = catalog.store.image(image)
            known = {**catalog.vectors.of_image(image), **ready.get(image, {})}
            return {image: engine.encoders.complete(copy, Kind(collection.kind), version.encodings, known)}
        except (NotFound, InvalidArgument) as error:
            if not (item := catalog.items.with_image(collection, image)):
                return {}  # It was deleted meanwhile.
            raise FailedPrecondition(
                error.reason,
                f"cannot encode the item {item.id!r}: {error}; replace or delete it, then try again",
            ) from error

    done, total = 0, catalog.vectors.count_unencoded(collection, version)
    run.progress(stage, done, total)
    images = catalog.vectors.unencoded(collection, version)
    for batch in in_batches(encode, images, engine.workers, 4 * engine.settings.threads):
        catalog.vectors.put({image: vectors for each in batch for image, vectors in each.items()})
        done += len(batch)
        run.progress(stage, done, max(done, total))
    return done


def _report(version: Version, **facts: object) -> Json:
    return {"version": version.id, "representations": [each.name for each in version.encodings], **facts}

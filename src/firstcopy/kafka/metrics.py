"""A replica's metrics, apart from the service so that they can be served while that loads."""

from firstcopy.observe.metrics import Metrics
from firstcopy.settings.service import ServiceSettings


def metrics_for(settings: ServiceSettings) -> Metrics:
    return Metrics(
        settings,
        group=settings.base_group,
        shard=settings.shard_index,
        state_dir=settings.state_dir,
    )

"""Records to signed batches, without a store."""

from firstcopy.corpus.search import Measure
from firstcopy.events.columnar import Events, Records
from firstcopy.events.inputs import open_decoder
from firstcopy.matching.batch import Batch, sign
from firstcopy.settings.engine import EngineSettings
from firstcopy.signing.shingler import Shingler


class Signer:
    """Safe from any thread."""

    def __init__(self, settings: EngineSettings, measure: Measure) -> None:
        self.decoder, self._shingler = open_decoder(settings), Shingler(settings)
        self._banding = measure.banding

    def sign(self, records: Records) -> Batch:
        return self.sign_events(self.decoder.decode(records))

    def sign_events(self, events: Events) -> Batch:
        return sign(events, self._shingler, self._banding, table=False)

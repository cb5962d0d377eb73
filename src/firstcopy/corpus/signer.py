"""Records to signed batches, without a store."""

from firstcopy.corpus.search import Measure
from firstcopy.events.columnar import Records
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
        return sign(self.decoder.decode(records), self._shingler, self._banding, table=False)

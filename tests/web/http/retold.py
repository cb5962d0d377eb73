"""The sample's press release about ferries, cut and in other words."""

EXCERPT = (
    "Each vessel will carry 350 passengers and 60 bicycles, and will recharge in nine minutes "
    "while it is tied up at the pier. The crossing will take twelve minutes instead of twenty, "
    "and boats will leave every quarter of an hour from dawn until midnight"
)
REWRITE = (
    "Three battery-powered ferries were ordered by the Exampleton Harbour Authority, replacing "
    "diesel boats on the estuary after forty years. A vessel carries 350 passengers with 60 "
    "bicycles and can recharge at the pier within nine minutes. A crossing drops to twelve minutes "
    "from twenty, with boats each quarter hour between dawn and midnight. Passengers should notice "
    "quiet and clean air, according to the harbour master. Half of the 48 million crowns is from "
    "the regional transport fund, and fares will not rise. Service starts next spring following "
    "sea trials, when the maritime museum is offered the old boats."
)

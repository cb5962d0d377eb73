from tests.docs.test_recipes import on_kafka
from tests.support.cluster import unique


def test_several_sources_and_tenants(kafka, tmp_path):
    names = {name: unique(name) for name in ("rss", "wire", "cms", "all")}
    with on_kafka("several-sources-and-tenants", kafka, tmp_path, names) as recipe:
        recipe.start("firstcopy run")
        recipe.run("search_index.py", repeat=True)
        recipe.run("-t all.retractions", repeat=True)
        recipe.run("-t all.duplicates", repeat=True)
        recipe.run("search_index.py", repeat=True)
        recipe.run_rest()

    preferred = kafka.read(f"{names['all']}.clean", count=6)[-1].lineage
    assert (preferred["reason"], preferred["replaces"]) == ("preferred", "scraped")
    causes = [message.json["cause"] for message in kafka.read(f"{names['all']}.retractions")]
    assert causes == ["replaced", "blocked"]

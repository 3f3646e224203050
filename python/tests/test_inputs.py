"""Networks and demand from data frames and graphs."""

from pathlib import Path

import networkx as nx
import osmnx
import pandas as pd
import pytest

import wardrop

NAN = float("nan")


def total_cost(*arguments, **options):
    return wardrop.equilibrium(*arguments, **options).summary["equilibrium"]["total_cost"]


def test_frames_and_graphs_give_braess_paradox(links, trips):
    graph = nx.from_pandas_edgelist(links, "from", "to", "delay", nx.DiGraph)
    square = pd.DataFrame([[0, 1], [0, 0]], index=["home", "work"], columns=["home", "work"])
    for network, demand in [(links, trips), (graph, trips), (links, square)]:
        assert total_cost(network, demand) == pytest.approx(2)
    assert total_cost(links[:4], trips) == pytest.approx(1.5)


def test_an_undirected_graph_runs_both_ways():
    grid = nx.grid_2d_graph(2, 2)
    nx.set_edge_attributes(grid, "x", "delay")
    trips = pd.DataFrame({"origin": [(1, 1)], "destination": [(0, 0)], "trips": [2]})
    assert total_cost(grid, trips) == pytest.approx(4)


def test_a_frame_keeps_its_ids_and_its_curves():
    links = pd.DataFrame(
        {"link_id": ["007"], "from": 10, "to": 20, "free_flow_time": 3, "capacity": 2.0, "b": 0.5}
    )
    trips = pd.Series({(10, 20): 4}).rename_axis(["origin", "destination"]).to_frame("trips")
    row = wardrop.equilibrium(links, trips).links.iloc[0]
    assert list(row[["link_id", "from", "to", "cost"]]) == ["007", 10, 20, 3 * (1 + 0.5 * 2**4)]


def test_saved_results_hold_their_inputs(links, trips, command, assert_written):
    nodes = pd.DataFrame({"id": ["home", "north", "south", "work"], "x": [0, 1, 1, 2], "y": 0})
    results = wardrop.run({"network": (links, nodes), "demand": trips, "control": {"share": 0.5}})
    results.save("first")
    Path("first").rename("moved")
    assert command("run", "moved/scenario.toml", "--out=again").returncode == 0
    assert_written(results, "again")


ROADS = """<osm version="0.6">
<node id="1" lon="8.00" lat="50.00"/><node id="2" lon="8.01" lat="50.00"/>
<node id="3" lon="8.01" lat="50.01"/><node id="4" lon="8.00" lat="50.01"/>
<node id="5" lon="8.02" lat="50.02"/><node id="6" lon="7.99" lat="49.99"/>
<way id="10"><nd ref="6"/><nd ref="1"/><nd ref="2"/><nd ref="3"/><nd ref="5"/>
<tag k="highway" v="primary"/><tag k="lanes" v="4"/><tag k="maxspeed" v="30 mph"/></way>
<way id="11"><nd ref="1"/><nd ref="4"/><nd ref="3"/>
<tag k="highway" v="residential"/><tag k="oneway" v="yes"/><tag k="name" v="Back Lane"/></way>
</osm>"""


def test_an_osmnx_graph_equals_its_file():
    Path("roads.osm").write_text(ROADS)
    graph = osmnx.graph_from_xml("roads.osm")
    trips = pd.DataFrame({"origin": [6, 5], "destination": [5, 6], "trips": [6000, 1000]})
    expected = wardrop.equilibrium("roads.osm", trips).links
    assert expected.query("name == 'Back Lane'").flow.item() > 0
    others = [osmnx.project_graph(graph), osmnx.convert.to_undirected(graph)]
    for network in [graph, *others, osmnx.graph_to_gdfs(graph)[::-1]]:
        found = wardrop.equilibrium(network, trips).links
        for column in ["flow", "cost", "capacity", "length"]:
            assert sorted(found[column]) == pytest.approx(sorted(expected[column]), rel=1e-4)
    with pytest.warns(wardrop.ResultWarning, match="synthetic"):
        assert wardrop.equilibrium(graph).links.synthetic_demand.all()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"delay": ["x", NAN, "1", "x", "0"]}, "^network.json: link 2 of 5: .*missing or NaN"),
        ({"toll": [0, 0, NAN, 0, 0]}, "link 3 of 5: toll .* NaN"),
        ({"length": float("inf")}, "length must be a finite number"),
        ({"to": None}, "`to` is missing"),
        ({"delay": None, "free_flow_time": 1, "capacity": NAN}, "capacity .* NaN"),
        ({"delay": None, "free_flow_time": 1}, "`capacity` is missing"),
        ({"delay": None, "highway": "footway", "length": 5}, "cars do not use"),
    ],
)
def test_bad_links_name_the_cause(change, cause, links, trips):
    with pytest.raises(ValueError, match=cause):
        wardrop.equilibrium(links.assign(**change), trips)


def test_bad_demand_names_the_cause(links, trips):
    for demand, cause in [
        (trips.assign(trips=NAN), "^demand.csv, line 2: .*NaN"),
        (trips.assign(origin="moon"), "moon"),
        (trips[["origin", "trips"]], "origin and destination"),
        (None, "no trips"),
    ]:
        with pytest.raises(ValueError, match=cause):
            wardrop.equilibrium(links, demand)
    with pytest.raises(TypeError, match="data frame"):
        wardrop.equilibrium(links, trips.to_numpy())

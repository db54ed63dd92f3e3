import numpy as np
import torch

from geoload.core.readings import Readings
from geoload.forecast.history import History
from geoload.forecast.models import paper_lstm
from geoload.forecast.neighbours import ZoneLoads, nearest_in_zone
from tests.forecast.towns import homes, in_zones


def test_zone_load_leaves_the_meter_itself_out():
    kw = homes(meters=4, days=7)
    history = History(Readings.from_frame(kw), in_zones(kw.columns, [1, 1, 1, 2]))
    around = ZoneLoads.gather(history, kw.columns, 7).around(kw.columns, history.by_day(kw, 7))
    size = np.sqrt((kw**2).mean())
    expected = (kw / size)[["m001", "m002"]].mean(axis=1) * size["m000"]
    np.testing.assert_allclose(around[0].ravel(), expected, 1e-5)
    assert np.isnan(around[3]).all()


def test_nearest_neighbours_come_from_the_same_zone():
    kw = homes(meters=6, days=7)
    history = History(Readings.from_frame(kw), in_zones(kw.columns, [1, 2, None, 1, 1, 2]))
    nearest = nearest_in_zone(history, kw.columns, 2)
    assert nearest.tolist() == [[3, 4], [5, -1], [-1, -1], [4, 0], [3, 0], [1, -1]]


def test_batched_networks_agree_with_torch_lstm():
    torch.manual_seed(0)
    units = paper_lstm.UNITS
    networks = paper_lstm.Networks(meters=2, inputs=5).eval().requires_grad_(False)
    for weights in networks.parameters():
        weights.normal_(std=0.3)
    peer = torch.nn.LSTM(5, units, num_layers=2, batch_first=True).requires_grad_(False)
    gates = torch.arange(4 * units).reshape(4, units)[[0, 1, 3, 2]].ravel()
    for layer, (weight_ih, weight_hh, bias_ih, bias_hh) in enumerate(peer.all_weights):
        weight_ih.copy_(networks.entering[layer][1, :-1, gates].T)
        bias_ih.copy_(networks.entering[layer][1, -1, gates])
        weight_hh.copy_(networks.recurrent[layer][1][:, gates].T)
        bias_hh.zero_()
    days = torch.randn(2, 3, 7, 5)
    expected = peer(days[1])[0][:, -1] @ networks.output[1, :-1] + networks.output[1, -1]
    torch.testing.assert_close(networks(days)[1], expected)

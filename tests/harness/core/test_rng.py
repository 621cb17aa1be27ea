from collections import Counter

from supplymind.harness.core.rng import SplitMix64, mix

# What the reference implementation, splitmix64.c, gives.
FROM_ZERO = [0xE220A8397B1DCDAF, 0x6E789E6AA1B965F4, 0x06C45D188009454F]
FROM_1234567 = [6457827717110365317, 3203168211198807973, 9817491932198370423, 4593380528125082431]


def test_known_outputs():
    for seed, expected in ((0, FROM_ZERO), (1234567, FROM_1234567), (2**64, FROM_ZERO)):
        rng = SplitMix64(seed)
        assert [rng.bits() for _ in expected] == expected
    assert mix(0) == FROM_ZERO[0]


def test_uniform_uses_the_top_53_bits():
    assert SplitMix64(0).uniform(2, 4) == 2 + 2 * (FROM_ZERO[0] >> 11) / 2**53


def test_integers_reach_both_ends_evenly():
    rng = SplitMix64(1)
    counts = Counter(rng.integer(-1, 1) for _ in range(3000))
    assert set(counts) == {-1, 0, 1} and min(counts.values()) > 900


def test_shuffling_reaches_every_order_and_choice_every_option():
    rng = SplitMix64(2)
    orders = {"".join(rng.shuffled("abc")) for _ in range(100)}
    assert orders == {"abc", "acb", "bac", "bca", "cab", "cba"}
    assert {rng.choice("abc") for _ in range(50)} == set("abc")

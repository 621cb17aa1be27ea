"""The PettingZoo and Gymnasium envs, all over the one engine."""

"""The PettingZoo and Gymnasium envs, single and batched."""

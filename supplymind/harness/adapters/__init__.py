"""What the Gymnasium and PettingZoo envs of every environment share."""

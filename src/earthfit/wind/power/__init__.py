"""From a source's speeds to Weibull distributions and a turbine's power."""

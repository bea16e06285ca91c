"""The distribution: columns, vines, mixtures and the queries on them."""

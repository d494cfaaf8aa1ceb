"""`dyetest incremental`: does a model that is loaded bit by bit hold what a full refresh gives?"""

"""The commands of the data owners and of the trusted third party."""

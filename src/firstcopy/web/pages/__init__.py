"""The look and the diff that the `tune` report and the review server share."""

"""Recognises and drafts sheets of wells, sheets of surveys, and logs."""

"""The Book that is open in Excel, reached through the free part of xlwings."""

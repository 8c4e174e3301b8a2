"""Made-up documents: Office and OpenDocument files, workbooks, PDFs and scans."""

"""Made-up PDFs and scans."""

SELECT b.name, COUNT(l.id) AS overdue
FROM branches b
LEFT JOIN loans l ON l.branch_id = b.id AND l.due < '2026-06-01' AND l.returned IS NULL
GROUP BY b.id
ORDER BY overdue DESC, b.name;

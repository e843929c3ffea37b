$ErrorActionPreference = 'Stop'
$ProgressPreference = 'SilentlyContinue'
if (-not [Environment]::UserInteractive) { [Console]::Error.Write('this Windows session has no screen.'); exit 1 }
$utf8 = [Text.Encoding]::UTF8
$texts = @($env:TSUGITE_DIALOG.Split(',') | ForEach-Object { $utf8.GetString([Convert]::FromBase64String($_)) })
$kind, $title, $message, $initial, $choices = $texts
Add-Type -AssemblyName System.Windows.Forms, System.Drawing
function Control($type, $properties) { New-Object "System.Windows.Forms.$type" -Property $properties }

$form = Control Form @{
  Text = $title; TopMost = $true; AutoSize = $true; AutoSizeMode = 'GrowAndShrink'; Font = 'Segoe UI, 10pt'
  StartPosition = 'CenterScreen'; FormBorderStyle = 'FixedDialog'; MinimizeBox = $false; MaximizeBox = $false
}
if ($kind -eq 'banner') {
  $icon = Control NotifyIcon @{ Icon = $form.Icon; Visible = $true }
  $icon.ShowBalloonTip(5000, $title, $message, 'Info')
  Start-Sleep -Seconds 3
  $icon.Dispose()
  'yes:'
  exit
}
$column = Control FlowLayoutPanel @{ FlowDirection = 'TopDown'; AutoSize = $true; Padding = 12 }
$column.Controls.Add((Control Label @{ Text = $message; UseMnemonic = $false; AutoSize = $true; MaximumSize = '480,0' }))
$field = $null
if ($kind -eq 'prompt') { $field = Control TextBox @{ Text = $initial; Width = 400 } }
if ($kind -eq 'choose') {
  $field = Control ListBox @{ Width = 400; Height = 160 }
  foreach ($choice in $choices) { [void]$field.Items.Add($choice) }
}
if ($field) { $column.Controls.Add($field) }
$labels = if ($kind -eq 'confirm') { 'Yes', 'No' } else { 'OK', 'Cancel' }
$yes = Control Button @{ Text = $labels[0]; DialogResult = 'OK'; AutoSize = $true }
$no = Control Button @{ Text = $labels[1]; DialogResult = 'Cancel'; AutoSize = $true }
$row = Control FlowLayoutPanel @{ AutoSize = $true; Anchor = 'Right' }
$row.Controls.Add($yes)
if ($kind -ne 'message') { $row.Controls.Add($no); $form.CancelButton = $no }
$column.Controls.Add($row)
$form.Controls.Add($column)
if ($kind -eq 'confirm') { $form.ActiveControl = $no } else { $form.AcceptButton = $yes }

# The process is started hidden, which Windows applies to the first window that it shows.
$form.Show()
$form.Hide()
if ($form.ShowDialog() -ne 'OK') { 'no'; exit }
$answer = ''
if ($kind -eq 'prompt') { $answer = $field.Text }
if ($kind -eq 'choose') { $answer = [string]$field.SelectedIndex }
'yes:' + [Convert]::ToBase64String($utf8.GetBytes($answer))
